"""Changes that leave what the flows do as it is: groups, subflows, tabs, layout and a topic's name."""
