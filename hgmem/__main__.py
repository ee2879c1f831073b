from hgmem.cli import main

main()
