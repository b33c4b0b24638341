from clickmine.cli.app import main

main()
