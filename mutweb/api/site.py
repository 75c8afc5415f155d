from mutweb.accounts.signed_in import site_url as site_url
