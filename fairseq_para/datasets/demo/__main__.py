from fairseq_para.datasets.corpus import table_lines
from fairseq_para.datasets.demo import demo_rows

print(*table_lines(demo_rows()), sep="\n")
