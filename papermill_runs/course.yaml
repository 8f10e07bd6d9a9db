# Every lesson, executed once:  vgcnkit run course -p dataset my_videos
notebooks:
  - ../notebooks/00_start_here.ipynb
  - ../notebooks/01_frame_sampling.ipynb
  - ../notebooks/02_deep_features.ipynb
  - ../notebooks/03_gcn_by_hand.ipynb
  - ../notebooks/04_self_loop_policy.ipynb
  - ../notebooks/05_complete_graph_policy.ipynb
  - ../notebooks/06_threshold_policy.ipynb
  - ../notebooks/07_gcn_vs_baselines.ipynb
  - ../notebooks/08_confusion_heatmaps.ipynb
  - ../notebooks/09_splits_and_leakage.ipynb
  - ../notebooks/10_graphs_that_help.ipynb
  - ../notebooks/11_your_own_videos.ipynb
  - ../notebooks/12_message_passing.ipynb
  - ../notebooks/13_active_learning.ipynb
  - ../notebooks/14_graph_classification.ipynb
parameters:
  dataset: demo
