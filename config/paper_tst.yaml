# Cristinacce and Cootes, alone: Viola-Jones, Pictorial Structure Matching, then the Template Selection Tracker.
# It gives landmarks and no pose. The paper's baselines are template_method fixed, psm and avg. See docs/paper_tst.md.
/**:
  ros__parameters:
    min_face_px: 40
    patches: none
    template_method: tst
    # The paper follows one driver: wait for them to turn back, and take up no passenger meanwhile.
    memory_s: 10.0
    hold_s: 10.0
