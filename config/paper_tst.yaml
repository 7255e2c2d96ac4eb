# Cristinacce and Cootes, alone: Viola-Jones, Pictorial Structure Matching, then the Template Selection Tracker.
# It gives landmarks and no pose. The paper's baselines are template_method fixed, psm and avg. See docs/paper_tst.md.
/**:
  ros__parameters:
    patches: none
    template_method: tst
