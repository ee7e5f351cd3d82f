"""The formats that ``convert`` writes, one in each module. Each is made from an ``Extract``."""
