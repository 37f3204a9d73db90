"""What any of the programs needs: command lines, settings files, clocks and services."""
