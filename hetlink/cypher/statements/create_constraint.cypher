CREATE CONSTRAINT hetlink_id IF NOT EXISTS FOR (record:Hetlink) REQUIRE record.id IS UNIQUE
