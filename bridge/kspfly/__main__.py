from kspfly.cli import main

main()
