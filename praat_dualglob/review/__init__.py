"""Which APs a person is shown, and writing their decisions into the tiers."""
