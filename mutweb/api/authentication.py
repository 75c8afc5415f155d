from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from mutweb.accounts import tokens
from mutweb.accounts.models import User


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if user := tokens.owner_of(key):
            return user, None
        raise AuthenticationFailed("This token is unknown or revoked. Make a new one on the API tokens page.")
