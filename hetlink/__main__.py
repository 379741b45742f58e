from hetlink.cli import main

main()
