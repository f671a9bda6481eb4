#!/usr/bin/env python3
from memoryconsole.cli import main

if __name__ == "__main__":
    main()
