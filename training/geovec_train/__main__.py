from geovec_train.cli import main

main()
