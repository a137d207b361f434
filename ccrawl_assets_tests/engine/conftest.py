from ccrawl_assets_tests.defaults.conftest import refine  # noqa: F401
