import sys

from fairseq_para.cli.main import main

sys.exit(main())
