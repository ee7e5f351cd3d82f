"""Tables in memory or on a cluster, behind one small map-and-reduce interface."""
