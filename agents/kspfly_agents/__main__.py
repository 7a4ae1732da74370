from kspfly_agents.cli import main

main()
