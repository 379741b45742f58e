CREATE VECTOR INDEX `<index>` IF NOT EXISTS FOR (embedding:`<index>`) ON embedding.vector
OPTIONS {indexConfig: {`vector.similarity_function`: 'cosine'}}
