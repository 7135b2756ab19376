"""python -m kerf"""

from _kerf_command import main

main()
