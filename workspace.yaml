load_from:
  - python_module:
      module_name: ccrawl_assets.definitions
      location_name: ccrawl_assets
