"""Works out a message's language, scenario and intent. It returns a plan and runs nothing."""
