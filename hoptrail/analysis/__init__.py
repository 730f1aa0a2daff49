"""Questions of the record that the agent, the audit and the API share."""
