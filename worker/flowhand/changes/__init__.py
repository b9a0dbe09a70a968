"""Propose, approve, deploy, watch and undo. Nothing here runs until an approver has said so."""
