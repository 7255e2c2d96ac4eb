# Caunce et al., alone: Viola-Jones, then the 3D search with grey patches. See docs/paper_3d.md.
# For a camera behind the steering wheel, as in the paper's videos, set start_pitch_deg to -40.
/**:
  ros__parameters:
    min_face_px: 40
    patches: grey
    fallback: false
    start_pitch_deg: 0.0
