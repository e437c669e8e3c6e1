from panokit.cli import main

main()
