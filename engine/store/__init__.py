"""All of Stoker's SQL. Postgres is the only truth."""
