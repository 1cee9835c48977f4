from ag_comm_bringup.cli import main

main()
