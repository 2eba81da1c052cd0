from uav_cli.main import main

main()
