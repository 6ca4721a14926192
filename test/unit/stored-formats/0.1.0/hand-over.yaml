version: 1
name: shop
sources:
  main:
    kind: mysql
    host: 127.0.0.1
    port: 23308
    user: root
target:
  kind: elasticsearch
  url: http://127.0.0.1:29200
  leaseIndex: stored_runs
tables:
  - from: stored_shop.orders
    to: stored_orders
    id:
      - code
    where: total > 0
handOver: H4sIAAAAAAAAA5VTTW_bMAz9KwbPciH5I7Z164auh7UDVnTboQ4G2aJiLY6USkq6IfB_H-SkXQ4r0PoikxL5yMfHAyjrNiIAZwSC8Gvg4Ae7BQL9gP16a7UJwA_g7c716OPvRmgTz631OmhrgMOhBY9uj64F3kJVVdjLqkhpKWjKmMpS0YsypZnq6fFjLZAWlB5xjui0uZjddPZbpTyGFniTF02W04aSFjrrTAucVU1dNWxR1qSFVdDSvxmTs7Rc1FXTwgQEgt7gc7pFkWd1lUcKuvHY5UMLPliH8mfk41iWk-h8C8uZkEFsETh81_7H6vbrx83nNV7fpRuYpmkioI3UJ76erh5vt1dC3H_Q6SfduL26LM1lvDEilvCMc0wPBBSifGGan1VxcXrCD6C0WaHbunk8gBUrC1ZhWZeF6ooyL2nOyrJDumho1i3yiimFmNUi70rsZJUVBRWVzHNFZS1KIDBaIVECD26HBJx98ncoJPA8duOfELce-MNybi6g2TmMZbidiW4QRZdTthApqyimBc1ZKopepgXt6p4yRlVdwpLAKAJ-M0GPwCkB5dAPJ_N5EAWrF2wi4PBxhz7MoNH6hf1sHCK1-Ps_tM2z--c_J4zAGv8AhxwIaAkcor6tjK-DE8bHJUiV0CNKILBB78UqXt4PmDj7lAzCJ8YmWpKkw17sPCYxPNE--fLt5uYCYoUblBHjWu8xCadAkezFuJtthySxLukHaz0mwiRaJmEQISYxuEf3kmpexxdd0kUZi0YTdIj5X5HTUTbAXxUNAY9RLEqMHqP8-_UZDKuLhtJ8ijPSZn1i-g2oM53iTfCjjVplUWx6H3dvIu_A6N6BkZ1hLKe_0y-EeuUEAAA
