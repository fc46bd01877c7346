from geovec.cli import main

main()
