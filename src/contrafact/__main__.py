"""`python -m contrafact`."""

from contrafact.cli.app import main

if __name__ == "__main__":
    main()
