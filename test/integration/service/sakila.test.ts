import { sakilaFromTheCommandLine } from './sakila'

sakilaFromTheCommandLine('mariadb', 'opensearch')
sakilaFromTheCommandLine('mysql8', 'es9')
sakilaFromTheCommandLine('mariadb', 'es8')
