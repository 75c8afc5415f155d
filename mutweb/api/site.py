from mutweb.connecting.site import site_url as site_url
