from ccrawl_assets.cli.main import main

main()
