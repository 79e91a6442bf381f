"""Code that runs inside the jail. It is shipped as bytecode and uses the standard library only."""
