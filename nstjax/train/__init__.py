"""The one training loop. It knows of no method: each hands it a `plan.Plan`."""
