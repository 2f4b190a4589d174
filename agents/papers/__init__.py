"""The agents of RELIS, APRIL and the papers that they compare with."""
