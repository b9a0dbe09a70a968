from tests.changes.conftest import shared, site

__all__ = ["shared", "site"]
