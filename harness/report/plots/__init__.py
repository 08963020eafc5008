"""The plots of a result, each defined once as a chart."""
