from memoryconsole.cli import main

main()
