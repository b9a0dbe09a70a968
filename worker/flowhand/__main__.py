from flowhand.cli.main import main

main()
