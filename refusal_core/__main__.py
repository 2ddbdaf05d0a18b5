from refusal_core.cli.main import main

main()
