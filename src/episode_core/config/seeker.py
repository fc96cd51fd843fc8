"""The open-vocabulary grounding that `seeker` and `splat-sim objects` share."""

from dataclasses import dataclass

from episode_core.config.schema import param


@dataclass(frozen=True)
class SeekerOptions:
    detector: str = param(
        "google/owlvit-base-patch32", "name or folder of the detector, an OWL-ViT or OWLv2"
    )
    verifier: str = param(
        "google/siglip-base-patch16-224",
        "name or folder of the SigLIP that checks the detector's boxes, or `none`",
    )
    detector_threads: int | None = param(
        None, "threads of both models; unset, one a core up to 4", low=1, high=1024
    )
