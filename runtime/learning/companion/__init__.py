"""Going on learning from users, beside a teacher that keeps them safe."""
