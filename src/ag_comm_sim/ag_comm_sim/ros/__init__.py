"""What all of ag-comm's nodes are built on. All use of rclpy's private parts is here."""
