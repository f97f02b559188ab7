"""From a download to each student's versions in submitted/, and the notebook to grade among their files."""
