"""`make fuzz`: generated input for the template compiler, the signature check and the API. A crash or a hang fails."""
