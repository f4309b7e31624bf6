from fairseq_para.corpora.demo import demo_rows
from fairseq_para.corpora.files import table_lines

print(*table_lines(demo_rows()), sep="\n")
