"""How well a scorer or an encoding does on data whose answers are known."""
