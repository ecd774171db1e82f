from tests.api.conftest import api, built, new_user

__all__ = ["api", "built", "new_user"]
