# What `cmake --install` and `make package` ship.
